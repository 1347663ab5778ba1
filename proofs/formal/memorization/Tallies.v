(** The sequence id of Lemma 20: the tally that the rounds leave, with the paper's weights.

    It is the inner product of a direction with the soft profile of the sequence. On the data
    the soft profile is close to the exact one, and on any input it is bounded. *)

From Coq Require Import Reals List Permutation Lra Lia Psatz.
From Lemmaformer Require Import Model Lipschitz Sums RealFacts Blocks Tables Dot Stages Rounds.
From Lemmaformer Require Import Profiles Sequences Direction Trapezoid SoftMaximum.
From Lemmaformer Require Export RoundNetworks.
Import ListNotations.
Open Scope R_scope.

(** * The constants *)

(** The first n entries of x, lifted. *)
Definition lifted (v : variant) (n : nat) (x : vec) : list R := listed n (fun k => x k + raised v).

(** The id that the rounds give to the sequence x. *)
Definition sequence_id (v : variant) (n N : nat) (r' : R) (w x : vec) : R :=
  tally v (round_sharpness v n N r') (ceiling v r') (on_maxima v n N w) (on_means v n N w)
    (lifted v n x) n.

Lemma listed_length n x : length (listed n x) = n.
Proof. unfold listed. now rewrite map_length, seq_length. Qed.

Lemma in_listed n x a : In a (listed n x) <-> exists k, (k < n)%nat /\ a = x k.
Proof.
  unfold listed. rewrite in_map_iff. split.
  - intros (k & <- & Hk%in_seq). exists k. now split; [lia|].
  - intros (k & Hk & ->). exists k. split; [easy | apply in_seq; lia].
Qed.

Lemma lifted_map v n x : lifted v n x = map (fun a => a + raised v) (listed n x).
Proof. symmetry. apply map_map. Qed.

Lemma stretch_ge_1 v n N : (1 <= n)%nat -> (1 <= N)%nat -> (v = Printed -> (2 <= N)%nat) ->
  1 <= stretch v n N.
Proof.
  intros Hn%INR_ge_1 HN%INR_ge_1 two. pose proof PI_above_3.
  assert (root : forall a b, 0 <= a -> a * a <= b -> a <= sqrt b).
  { intros a b Ha Hb. rewrite <- (sqrt_square a Ha). now apply sqrt_le_1_alt. }
  unfold stretch. destruct v; cbn [profile_size]; rewrite ?plus_INR.
  - pose proof (le_INR 2 N (two eq_refl)) as HN2. simpl in HN2.
    assert (1 <= sqrt (2 * PI * INR n)) by (apply root; nra). assert (4 <= INR N ^ 2) by nra. nra.
  - assert (3 <= sqrt (2 * PI * (INR n + INR n))) by (apply root; nra).
    assert (1 <= INR N ^ 2) by nra. nra.
Qed.

Lemma printed_sharpness n N r' :
  round_sharpness Printed n N r' = sharpness n r' (stretch Printed n N).
Proof. unfold round_sharpness, ceiling, raised. f_equal. simpl. lra. Qed.

Lemma repaired_sharpness n N r' :
  round_sharpness Repaired n N r' = sharpness n (r' + 1) (stretch Repaired n N).
Proof. unfold round_sharpness, ceiling, raised. f_equal. simpl. lra. Qed.

Lemma stretch_nonneg v n N : 0 <= stretch v n N.
Proof. apply Rmult_le_pos; [pose proof (pow2_ge_0 (INR N)); lra | apply sqrt_pos]. Qed.

(** The stretch turns the least distance that Lemma 16 leaves of 2 into 3. *)
Lemma stretched_shadow v n N : (1 <= n)%nat -> (1 <= N)%nat ->
  stretch v n N * shadow_factor (profile_size v n) N = 3 / 2.
Proof.
  intros Hn HN%INR_ge_1. pose proof PI_RGT_0.
  assert (Hm : 1 <= INR (profile_size v n)) by (apply INR_ge_1; destruct v; simpl; lia).
  unfold stretch, shadow_factor. set (m := INR (profile_size v n)) in *.
  assert (E : sqrt (2 * PI * m) * sqrt (8 / (PI * m)) = 4).
  { rewrite <- sqrt_mult_alt, <- (sqrt_square 4) by nra. f_equal. field. lra. }
  replace (3 / 2) with (3 / 8 * 4) by lra. rewrite <- E. field. lra.
Qed.

(** Under Lemma 16's direction, N points of which some entries are 2 apart end 3 apart. *)
Lemma stretched_direction v n N (point : nat -> vec) : (1 <= n)%nat -> (1 <= N)%nat ->
  let m := profile_size v n in
  exists w, square m w = 1 /\ forall i j l, (i < N)%nat -> (j < N)%nat -> (l < m)%nat ->
    Rabs (stretch v n N * dot m w (point i) - stretch v n N * dot m w (point j)) < 3 ->
    Rabs (point i l - point j l) < 2.
Proof.
  intros Hn HN m. destruct (direction_exists m (map point (seq 0 N))) as (w & [Hw apart] & _).
  { destruct v; simpl in m; lia. }
  exists w. split; [easy|]. intros i j l Hi Hj Hl near. rewrite map_length, seq_length in apart.
  specialize (apart (point i) (point j) ltac:(apply in_map, in_seq;
    lia) ltac:(apply in_map, in_seq; lia)).
  apply (Rmult_le_compat_l _ _ _ (stretch_nonneg v n N)) in apart.
  rewrite <- Rmult_assoc in apart. unfold m in apart at 1.
  rewrite stretched_shadow in apart by easy.
  rewrite <- Rmult_minus_distr_l, Rabs_mult, Rabs_pos_eq in near by apply stretch_nonneg.
  pose proof (entry_le_magnitude m (fun l => point i l - point j l) l Hl) as entry.
  change (magnitude _ _) with (euclid m (point i) (point j)) in entry. lra.
Qed.

(** * The id as an inner product *)

(** The maxima that [top_of] finds in the lists [xs l], and then their sums. *)
Definition profile (n : nat) (top_of : list R -> R) (xs : nat -> list R) : vec :=
  append n (fun l => top_of (xs l)) (fun l => sum_of (xs l)).

Lemma after_rounds_length t top xs l : length (after_rounds t top xs l) = length xs.
Proof. induction l; [easy|]. now rewrite <- IHl; apply map_length. Qed.

Lemma sequence_id_dot v n N r' w x : (1 <= n)%nat ->
  let t := round_sharpness v n N r' in
  sequence_id v n N r' w x = stretch v n N * dot (profile_size v n) w
    (profile n (soft_maximum t) (after_rounds t (ceiling v r') (lifted v n x))).
Proof.
  intros Hn%INR_ge_1 t. unfold sequence_id, tally, dot, profile, on_maxima, on_means. fold t.
  destruct v; cbn [profile_size counts]; rewrite ?Sum_split, <- ?Sum_plus, <- Sum_scale.
  all: apply Sum_ext; intros l Hl; rewrite ?append_right, append_left by easy.
  - ring.
  - rewrite soft_maximum_mean, after_rounds_length. unfold lifted. rewrite listed_length. field.
    lra.
Qed.

(** The id does not depend on the order. *)
Lemma sequence_id_symmetric v n N r' w x y : Permutation (listed n x) (listed n y) ->
  sequence_id v n N r' w x = sequence_id v n N r' w y.
Proof.
  intros H. assert (sums : forall xs ys (f : R -> R), Permutation xs ys ->
    Sum_over xs f = Sum_over ys f)
    by (induction 1; simpl; lra).
  assert (soft : forall t xs ys, Permutation xs ys -> soft_maximum t xs = soft_maximum t ys).
  { intros t xs ys E. unfold soft_maximum. now rewrite !(sums xs ys). }
  assert (E : forall t top l, Permutation (after_rounds t top (lifted v n x) l)
                                          (after_rounds t top (lifted v n y) l)).
  { induction l as [|l IH]; [rewrite !lifted_map; now apply Permutation_map|].
    unfold after_rounds in *. simpl. rewrite (soft _ _ _ IH). now apply Permutation_map. }
  apply Sum_ext. intros l _. now rewrite !(soft _ _ _ (E _ _ l)).
Qed.

(** * Any input *)

(** A profile of entries in [0, 1] has at most this length. *)
Definition longest_profile (v : variant) (n : nat) : R :=
  match v with Printed => sqrt (INR n) | Repaired => sqrt (INR n * (1 + INR n ^ 2)) end.

(** No round makes an entry grow. *)
Lemma after_rounds_confined t top xs H l : 0 <= top -> (forall a, In a xs -> 0 <= a <= H) ->
  forall a, In a (after_rounds t top xs l) -> 0 <= a <= H.
Proof.
  intros Htop Hxs. assert (shrinks : forall y a, 0 <= a -> 0 <= strike top y a <= a).
  { intros y a Ha. unfold strike. pose proof (trapezoid_range (a - y)).
    assert (0 <= top * trapezoid (a - y)) by nra. name_hinges. lra. }
  induction l as [|l IH]; [easy|]. intros ? (a & <- & Ha%IH)%in_map_iff.
  split; [|apply Rle_trans with a]; try apply shrinks; lra.
Qed.

Lemma profile_short v n t xs H : (1 <= n)%nat -> 0 <= H ->
  (forall l, length (xs l) = n /\ forall a, In a (xs l) -> 0 <= a <= H) ->
  magnitude (profile_size v n) (profile n (soft_maximum t) xs) <= H * longest_profile v n.
Proof.
  intros Hn HH Hxs. pose proof (pos_INR n). set (p := profile n (soft_maximum t) xs).
  assert (maxima : square n p <= INR n * (H * H)).
  { apply square_le_const. intros l Hl. unfold p, profile. rewrite append_left by easy.
    destruct (Hxs l) as [size range].
    assert (0 <= soft_maximum t (xs l) <= H); [|apply Rabs_le; lra].
    apply soft_maximum_between; [destruct (xs l); [simpl in size; lia | easy] | easy]. }
  assert (sums : square n (skip n p) <= INR n * (INR n * H * (INR n * H))).
  { apply square_le_const. intros l _. unfold p, profile. rewrite skip_append.
    destruct (Hxs l) as [<- range]. eapply Rle_trans; [apply Sum_over_abs|].
    rewrite <- Sum_over_const. apply Sum_over_le. intros a Ha%range. apply Rabs_le. lra. }
  apply magnitude_le; [destruct v; apply Rmult_le_pos, sqrt_pos; easy|].
  replace (H * _ * _) with (H * H * (longest_profile v n * longest_profile v n)) by ring.
  destruct v; cbn [longest_profile profile_size]; rewrite sqrt_sqrt by nra; [lra|].
  unfold square, dot, skip in *. rewrite Sum_split. lra.
Qed.

Theorem sequence_id_le v n N r' w x H : (1 <= n)%nat -> 0 <= r' -> square (profile_size v n) w =
  1 ->
  (forall k, (k < n)%nat -> 0 <= x k <= H) ->
  Rabs (sequence_id v n N r' w x) <= stretch v n N * ((H + raised v) * longest_profile v n).
Proof.
  intros Hn Hr Hw Hx. pose proof (Hx O Hn).
  assert (0 <= raised v) by (destruct v; cbv - [Rle IZR]; lra).
  rewrite sequence_id_dot by easy.
  apply Rabs_mult_le; [right; apply Rabs_pos_eq, stretch_nonneg|].
  eapply Rle_trans; [now apply shadow_short | apply profile_short; [easy | lra |]].
  intros l. split; [rewrite after_rounds_length; apply listed_length|].
  apply after_rounds_confined; [unfold ceiling; lra|]. intros ? (k & Hk%Hx & ->)%in_listed. lra.
Qed.

(** * The data *)

Section Spaced.
  Variables (n : nat) (top P : R) (V : R -> Prop).
  Hypotheses (Hn : (1 <= n)%nat) (Htop : 2 <= top) (HP : 1 <= P) (HV : spaced top V).
  Let t := sharpness n (top / 2) P.

  Lemma soft_peak xs : length xs = n -> Forall V xs ->
    peak xs - 1 / (2 * P * sqrt (INR n)) <= soft_maximum t xs <= peak xs.
  Proof.
    intros size Hxs. destruct HV as (V0 & range & gap). pose proof (peak_among V xs V0 Hxs) as VM.
    rewrite Forall_forall in Hxs. apply soft_maximum_accurate; trivial; [lra | split |].
    - apply peak_member; [destruct xs; [simpl in size; lia | easy]|]. intros a Ha%Hxs%range. lra.
    - intros a Ha. pose proof (peak_above xs a Ha).
      destruct (gap a _ (Hxs a Ha) VM); split_Rabs; lra.
    - intros a Ha%Hxs%range. apply Rabs_le. lra.
  Qed.

  (** The soft maximum is close enough for a round to strike out exactly the largest entries. *)
  Lemma rounds_are_exact xs l : length xs = n -> Forall V xs ->
    after_rounds t top xs l = left_after xs l.
  Proof.
    intros size Hxs. induction l as [|l IH]; [easy|].
    change (map (strike top (soft_maximum t (after_rounds t top xs l))) (after_rounds t top xs l)
            = strike_out (peak (left_after xs l)) (left_after xs l)). rewrite IH.
    pose proof (left_after_among V xs l (proj1 HV) Hxs) as Hl.
    pose proof (soft_peak _ (eq_trans (left_after_length xs l) size) Hl) as near.
    assert (1 / (2 * P * sqrt (INR n)) <= 1 / 2).
    { pose proof (sqrt_INR_ge_1 n Hn). apply Rmult_le_compat_l, Rinv_le_contravar; nra. }
    destruct HV as (V0 & range & gap). pose proof (peak_among V _ V0 Hl) as VM.
    rewrite Forall_forall in Hl. apply map_ext_in. intros a Ha. pose proof (peak_above _ a Ha).
    apply Hl in Ha. pose proof (range a Ha). unfold strike. destruct Req_EM_T.
    - rewrite trapezoid_near by (split_Rabs; lra). name_hinges. lra.
    - destruct (gap a _ Ha VM); [easy|]. rewrite trapezoid_far by (split_Rabs; lra). name_hinges.
      lra.
  Qed.

  Lemma soft_profile_near v xs : length xs = n -> Forall V xs ->
    euclid (profile_size v n) (profile n (soft_maximum t) (after_rounds t top xs))
      (profile n peak (left_after xs)) <= / (2 * P).
  Proof.
    intros size Hxs. pose proof (sqrt_INR_ge_1 n Hn).
    apply magnitude_le; [left; apply Rinv_0_lt_compat; lra|]. set (error := fun i => _ - _).
    assert (maxima : square n error <= / (2 * P) * / (2 * P)).
    { eapply Rle_trans; [apply square_le_const with (b := 1 / (2 * P * sqrt (INR n)))|].
      - intros l Hl. unfold error, profile. rewrite !append_left, rounds_are_exact by easy.
        pose proof (soft_peak _ (eq_trans (left_after_length xs l) size)
                      (left_after_among V xs l (proj1 HV) Hxs)). apply Rabs_le. lra.
      - rewrite <- (sqrt_sqrt (INR n) (pos_INR n)) at 1. right. field. lra. }
    destruct v; [easy|]. unfold square, dot in *. cbn [profile_size].
    rewrite Sum_split, (Sum_zero n (fun i => error (n + i)%nat * _)); [lra|].
    intros l _. unfold error, profile. rewrite !append_right, rounds_are_exact by easy. ring.
  Qed.
End Spaced.

Section Data.
  Variables (v : variant) (n N : nat) (r' : R) (x : nat -> vec).
  Hypotheses (Hn : (1 <= n)%nat) (HN : (1 <= N)%nat) (Hx : ids_separated n N r' x).
  Hypothesis printed : v = Printed -> no_repeats n N x.

  (** The values that an entry has in some round. *)
  Let V (a : R) := a = 0 \/ exists i k, (i < N)%nat /\ (k < n)%nat /\ a = x i k + raised v.

  Lemma lifted_range i k : (i < N)%nat -> (k < n)%nat -> 2 <= x i k + raised v <= ceiling v r'.
  Proof.
    intros Hi Hk. destruct (Hx i i k k) as [range _]; trivial. unfold ceiling, raised.
    destruct v; simpl; [|lra]. pose proof (proj2 (proj2 (printed eq_refl) i Hi) k Hk). lra.
  Qed.

  Lemma constants_large : 2 <= ceiling v r' /\ 1 <= stretch v n N.
  Proof.
    split; [pose proof (lifted_range O O HN Hn); lra|]. apply stretch_ge_1; trivial. apply printed.
  Qed.

  Lemma values_spaced : spaced (ceiling v r') V.
  Proof.
    split; [now left | split].
    - pose proof constants_large. intros a [-> | (i & k & Hi & Hk & ->)]; [lra|].
      pose proof (lifted_range i k Hi Hk). lra.
    - intros a b [-> | (i & k & Hi & Hk & ->)] [-> | (j & l & Hj & Hl & ->)]; [now left | ..].
      + pose proof (lifted_range j l Hj Hl). split_Rabs; lra.
      + pose proof (lifted_range i k Hi Hk). split_Rabs; lra.
      + destruct (Hx i j k l Hi Hj Hk Hl) as [_ gap]. split_Rabs; lra.
  Qed.

  Lemma lifted_readable i : (i < N)%nat -> readable V v n (lifted v n (x i)).
  Proof.
    intros Hi. repeat split.
    - apply listed_length.
    - apply Forall_forall. intros ? (k & Hk & ->)%in_listed. right. now exists i, k.
    - intros (k & Hk & E)%in_listed. pose proof (lifted_range i k Hi Hk). lra.
    - intros E. rewrite lifted_map. apply NoDup_map_on; [intros; lra | now apply printed].
  Qed.

  Let ideal (i : nat) : vec := profile n peak (left_after (lifted v n (x i))).

  Lemma id_near_ideal w i : square (profile_size v n) w = 1 -> (i < N)%nat ->
    Rabs (sequence_id v n N r' w (x i) - stretch v n N * dot (profile_size v n) w (ideal i))
      <= 1 / 2.
  Proof.
    intros Hw (size & among & _)%lifted_readable. destruct constants_large as [Htop HP].
    rewrite sequence_id_dot, <- Rmult_minus_distr_l, <- dot_minus_right by easy.
    replace (1 / 2) with (stretch v n N * / (2 * stretch v n N)) by (field; lra).
    apply Rabs_mult_le; [apply Rabs_le; lra|]. eapply Rle_trans; [now apply shadow_short|].
    now apply (soft_profile_near n _ _ V Hn Htop HP values_spaced).
  Qed.

  (** For some direction, ids that are less than 2 apart belong to one multiset. *)
  Theorem sequence_ids_apart : exists w, square (profile_size v n) w = 1 /\
    forall i j, (i < N)%nat -> (j < N)%nat ->
      Rabs (sequence_id v n N r' w (x i) - sequence_id v n N r' w (x j)) < 2 ->
      Permutation (listed n (x i)) (listed n (x j)).
  Proof.
    destruct (stretched_direction v n N ideal Hn HN) as (w & Hw & apart). exists w. split; [easy|].
    intros i j Hi Hj near.
    assert (close : forall l, (l < profile_size v n)%nat -> Rabs (ideal i l - ideal j l) < 2).
    { intros l Hl. apply apart; trivial.
      pose proof (id_near_ideal w i Hw Hi). pose proof (id_near_ideal w j Hw Hj). split_Rabs; lra. }
    apply (Permutation_map_on (fun a => a + raised v)); [intros; lra|]. rewrite <- !lifted_map.
    apply (profile_determines _ V values_spaced v n); try now apply lifted_readable.
    - intros l Hl. specialize (close l ltac:(destruct v; simpl; lia)).
      unfold ideal, profile in close. rewrite !append_left in close by easy.
      destruct values_spaced as (V0 & _ & gap).
      assert (among : forall i, (i < N)%nat -> V (peak (left_after (lifted v n (x i)) l))).
      { intros p Hp. now apply peak_among, left_after_among, lifted_readable. }
      destruct (gap _ _ (among i Hi) (among j Hj)); lra.
    - intros E l Hl. specialize (close (n + l)%nat ltac:(rewrite E; simpl; lia)).
      unfold ideal, profile in close. now rewrite !append_right in close.
  Qed.
End Data.

(** * The weights *)

(** The largest weight of a round's block. *)
Definition round_bound (v : variant) (n N : nat) (r' : R) : R :=
  match v with
  | Printed => Rmax (2 * r') (stretch v n N)
  | Repaired => Rmax (2 * r' + 2) (INR n * stretch v n N)
  end.

Lemma id_rounds_weights c v n N r' w ending d W B first b : (1 <= n)%nat ->
  2 <= ceiling v r' /\ 1 <= stretch v n N -> square (profile_size v n) w = 1 ->
  round_bound v n N r' <= b -> block_le first b -> block_le ending b ->
  weights_within (Transformer n d d W B first (id_rounds c v n N r' w ending))
    b (round_sharpness v n N r').
Proof.
  intros Hn [Htop HP] Hw Hb Hfirst Hend. pose proof (INR_ge_1 n Hn).
  assert (room : ceiling v r' <= b /\ stretch v n N <= b /\ counts v * INR n * stretch v n N <= b).
  { unfold ceiling, raised. destruct v; cbn [round_bound counts] in *.
    all: unfold Rmax in Hb; destruct Rle_dec; nra. }
  assert (entry : forall l, (l < profile_size v n)%nat -> Rabs (stretch v n N * w l)
    <= stretch v n N).
  { intros l Hl. pose proof (unit_entry _ w l Hw Hl). split_Rabs; nra. }
  apply rounds_weights; trivial; [apply sharpness_ge_1; trivial; lra | lra |].
  intros l Hl. unfold on_maxima, on_means. split.
  - eapply Rle_trans; [apply entry; destruct v; simpl; lia | apply room].
  - eapply Rle_trans; [|apply (proj2 (proj2 room))]. destruct v; cbn [counts].
    + rewrite !Rmult_0_l, Rabs_R0. lra.
    + apply Rabs_mult_le; [apply Rabs_le; lra | apply entry; simpl; lia].
Qed.
