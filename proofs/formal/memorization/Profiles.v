(** What exact rounds see of a sequence, and why that determines it up to order.

    An exact round replaces every copy of the largest entry by 0. The profile of a sequence
    lists the largest entry before each round, and in the repair also the sum of the entries. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Sums Rounds.
Import ListNotations.
Open Scope R_scope.

Definition peak (xs : list R) : R := fold_right Rmax 0 xs.

Definition strike_out (M : R) (xs : list R) : list R :=
  map (fun a => if Req_EM_T a M then 0 else a) xs.

(** The entries after l exact rounds. *)
Definition left_after (xs : list R) (l : nat) : list R :=
  Nat.iter l (fun xs => strike_out (peak xs) xs) xs.

(** The values V include 0, lie in [0, top], and are equal or at least 2 apart. *)
Definition spaced (top : R) (V : R -> Prop) : Prop :=
  V 0 /\ (forall a, V a -> 0 <= a <= top) /\ forall a b, V a -> V b -> a = b \/ 2 <= Rabs (a - b).

(** * The largest entry *)

Lemma peak_above xs a : In a xs -> a <= peak xs.
Proof.
  induction xs as [|b xs IH]; [easy|]. intros [-> | H%IH]; [apply Rmax_l|].
  eapply Rle_trans; [exact H | apply Rmax_r].
Qed.

Lemma peak_cases xs : peak xs = 0 \/ In (peak xs) xs.
Proof. induction xs; simpl; [now left|]. apply Rmax_case; tauto. Qed.

Lemma peak_member xs : xs <> [] -> (forall a, In a xs -> 0 <= a) -> In (peak xs) xs.
Proof.
  intros Hxs H. destruct (peak_cases xs) as [E|]; [|easy]. destruct xs as [|a l]; [easy|]. left.
  pose proof (H a (in_eq _ _)). pose proof (peak_above (a :: l) a (in_eq _ _)). lra.
Qed.

Lemma peak_among (V : R -> Prop) xs : V 0 -> Forall V xs -> V (peak xs).
Proof. rewrite Forall_forall. destruct (peak_cases xs) as [-> |]; auto. Qed.

Lemma strike_out_among (V : R -> Prop) M xs : V 0 -> Forall V xs -> Forall V (strike_out M xs).
Proof.
  intros H0 H. apply Forall_map. revert H. apply Forall_impl. intros. now destruct Req_EM_T.
Qed.

Lemma left_after_among (V : R -> Prop) xs l : V 0 -> Forall V xs -> Forall V (left_after xs l).
Proof. intros. induction l; [easy | now apply strike_out_among]. Qed.

Lemma left_after_length xs l : length (left_after xs l) = length xs.
Proof. induction l; [easy|]. now rewrite <- IHl; apply map_length. Qed.

Lemma left_after_first xs l : left_after xs (S l) = left_after (strike_out (peak xs) xs) l.
Proof. induction l as [|l IH]; [easy|]. unfold left_after in *. simpl in *. now rewrite IH. Qed.

(** * Counting entries *)

Local Notation copies := (count_occ Req_EM_T).

Lemma copies_strike_out M xs a :
  a <> 0 -> copies (strike_out M xs) a = if Req_EM_T a M then O else copies xs a.
Proof.
  intros Ha. induction xs as [|b xs IH]; simpl; [|rewrite IH].
  all: repeat destruct Req_EM_T; congruence.
Qed.

Lemma zeros_strike_out M xs :
  M <> 0 -> copies (strike_out M xs) 0 = (copies xs 0%R + copies xs M)%nat.
Proof.
  intros HM. induction xs as [|b xs IH]; simpl; [easy|]. rewrite IH.
  repeat destruct Req_EM_T; lia || congruence.
Qed.

Lemma sum_strike_out M xs : sum_of xs = sum_of (strike_out M xs) + INR (copies xs M) * M.
Proof.
  unfold sum_of.
  induction xs as [|b xs IH]; cbn [Sum_over strike_out map count_occ]; [simpl; ring|].
  fold (strike_out M xs). destruct Req_EM_T; rewrite ?S_INR; lra.
Qed.

(** At most k entries differ from 0. *)
Definition live (k : nat) (xs : list R) : Prop := (length xs <= k + copies xs 0%R)%nat.

Lemma live_none xs : live O xs -> xs = repeat 0 (length xs).
Proof.
  intros H. apply (count_occ_sgt_repeat Req_EM_T) || apply (count_occ_unique Req_EM_T).
  pose proof (count_occ_bound Req_EM_T 0 xs). unfold live in H. lia.
Qed.

Lemma live_round k xs : (forall a, In a xs -> 0 <= a) -> live (S k) xs ->
  live k (strike_out (peak xs) xs).
Proof.
  intros nonneg H. unfold live in *. destruct (Req_EM_T (peak xs) 0) as [E | HM].
  - rewrite (Forall_eq_repeat (x := 0) (l := strike_out _ _)) at 2.
    + rewrite count_occ_repeat_eq by easy. lia.
    + apply strike_out_among, Forall_forall; [easy|]. intros a Ha.
      pose proof (peak_above xs a Ha). apply nonneg in Ha. lra.
  - destruct (peak_cases xs) as [|member%(count_occ_In Req_EM_T)]; [easy|].
    rewrite zeros_strike_out by easy. unfold strike_out. rewrite map_length. lia.
Qed.

Lemma whole_numbers_apart p q M : 2 <= M -> Rabs (INR p * M - INR q * M) < 2 -> p = q.
Proof.
  intros HM H. destruct (Nat.lt_total p q) as [L | [E | L]]; [exfalso | easy | exfalso].
  all: apply le_INR in L; rewrite S_INR in L; split_Rabs; nra.
Qed.

(** * The profile determines the sequence *)

Section Profiles.
  Variables (top : R) (V : R -> Prop).
  Hypothesis HV : spaced top V.

  Let nonneg xs : Forall V xs -> forall a, In a xs -> 0 <= a.
  Proof. rewrite Forall_forall. intros H a Ha%H. now apply HV. Qed.

  (** The largest entries tell which values occur. *)
  Lemma peaks_cover k a : a <> 0 -> forall xs, Forall V xs -> live k xs ->
    In a xs <-> exists l, (l < k)%nat /\ peak (left_after xs l) = a.
  Proof.
    intros Ha. induction k as [|k IH]; intros xs Hxs Hk.
    - split; [|intros (l & Hl & _); lia]. rewrite (live_none xs Hk). now intros ?%repeat_spec.
    - specialize (IH _ (strike_out_among V (peak xs) xs (proj1 HV) Hxs)
                       (live_round k xs (nonneg xs Hxs) Hk)).
      rewrite (count_occ_In Req_EM_T), copies_strike_out in IH by easy.
      destruct (Req_EM_T a (peak xs)) as [E | Hne].
      + split; [exists O; split; [lia | easy]|]. destruct (peak_cases xs); congruence.
      + rewrite (count_occ_In Req_EM_T), IH. split.
        * intros (l & Hl & E). exists (S l). rewrite left_after_first. split; [lia | easy].
        * intros ([|l] & Hl & E); [now destruct Hne|]. exists l.
          rewrite <- left_after_first. split; [lia | easy].
  Qed.

  (** The sums tell how often. *)
  Lemma sums_count k : forall xs ys, Forall V xs -> Forall V ys -> live k xs -> live k ys ->
    (forall l, (l < k)%nat -> peak (left_after xs l) = peak (left_after ys l) /\
                              Rabs (sum_of (left_after xs l) - sum_of (left_after ys l)) < 2) ->
    sum_of xs = sum_of ys /\ forall a, a <> 0 -> copies xs a = copies ys a.
  Proof.
    induction k as [|k IH]; intros xs ys Hxs Hys Lx Ly H.
    - (* With no round left, both lists hold only zeros. *)
      rewrite (live_none xs Lx), (live_none ys Ly). split.
      + assert (Z : forall m, sum_of (repeat 0 m) = 0) by (unfold sum_of; induction m; simpl; lra).
        now rewrite !Z.
      + intros a Ha. now rewrite !count_occ_repeat_neq.
    - (* Strike out the common peak M. By induction, what is left has equal sums and counts. *)
      destruct (IH (strike_out (peak xs) xs) (strike_out (peak ys) ys)) as [sums counts];
        try apply strike_out_among; try apply live_round; try apply HV; eauto.
      { intros l Hl. rewrite <- !left_after_first. apply H. lia. }
      destruct (H O) as [same near]; [lia|]. cbn in same, near. fold (peak xs) (peak ys) in same.
      rewrite <- same in *. set (M := peak xs) in *.
      fold (sum_of xs) (sum_of ys) in near.
      rewrite (sum_strike_out M xs), (sum_strike_out M ys), sums in *.
      (* So the sums differ by M times a whole number. That is below 2, and M is at least 2. *)
      assert (top_count : M <> 0 -> copies xs M = copies ys M).
      { intros HM. destruct HV as (V0 & range & gap). pose proof (peak_among V xs V0 Hxs) as VM.
        fold M in VM. pose proof (range M VM). destruct (gap M 0 VM V0); [easy|].
        apply (whole_numbers_apart _ _ M); split_Rabs; lra. }
      split.
      + destruct (Req_EM_T M 0) as [-> | HM]; [|rewrite top_count by easy]; ring.
      + intros a Ha. specialize (counts a Ha). rewrite !copies_strike_out in counts by easy.
        destruct (Req_EM_T a M) as [-> |]; auto.
  Qed.

  (** No entry looks like one that was struck out; and for the printed rounds, none repeats. *)
  Definition readable (v : variant) (n : nat) (xs : list R) : Prop :=
    length xs = n /\ Forall V xs /\ ~ In 0 xs /\ (v = Printed -> NoDup xs).

  Theorem profile_determines v n xs ys : readable v n xs -> readable v n ys ->
    (forall l, (l < n)%nat -> peak (left_after xs l) = peak (left_after ys l)) ->
    (v = Repaired -> forall l, (l < n)%nat ->
       Rabs (sum_of (left_after xs l) - sum_of (left_after ys l)) < 2) ->
    Permutation xs ys.
  Proof.
    intros (Nx & Vx & Zx & Dx) (Ny & Vy & Zy & Dy) peaks sums.
    assert (Lx : live n xs) by (unfold live; lia). assert (Ly : live n ys) by (unfold live; lia).
    destruct v.
    - apply NoDup_Permutation; auto. intros a. destruct (Req_EM_T a 0) as [-> | Ha]; [easy|].
      rewrite !(peaks_cover n a Ha) by easy.
      split; intros (l & Hl & <-); exists l; now rewrite peaks.
    - apply (Permutation_count_occ Req_EM_T). intros a. destruct (Req_EM_T a 0) as [-> | Ha].
      + apply (count_occ_not_In Req_EM_T) in Zx, Zy. congruence.
      + apply (sums_count n); auto.
  Qed.
End Profiles.
