(** A table of w rows and w columns is stored in a thin function, which gives the row that is
    asked for. This takes O(1) weights an entry, although the entries are whole numbers up to r^c.

    Each row is cut into runs of r entries, along which the differences of some order are bounded.
    Those differences are written in unary. The first entries of a run are large, but they are
    few: each of their digits in base r is written in unary, too. Sums then restore the run. *)

From Coq Require Import Reals List Lra Lia.
From Lemmaformer Require Import Model Sums RealFacts Blocks Digits.
From Lemmaformer Require Import TernaryLayers Thin ThinGadgets Differences.
Open Scope R_scope.

Section Storage.
  Context {E : setting} (runs : instance E -> nat) (row : instance E -> point E -> R).
  Hypothesis Hspan : forall i, span i = (runs i * base i)%nat.
  Hypothesis Hrow : thin (fun i x _ => row i x).

  (** T i u v t is entry t of run v in row u. *)
  Implicit Types T : instance E -> nat -> nat -> nat -> R.

  Definition stored T : Prop :=
    exists G, thin G /\ forall i x u v t, row i x = INR u -> (u < span i)%nat ->
      (v < runs i)%nat -> (t < base i)%nat -> G i x (v * base i + t)%nat = T i u v t.

  Let place b v t : (t < b)%nat -> ((v * b + t) mod b = t /\ (v * b + t) / b = v)%nat.
  Proof. rewrite Nat.add_comm, Nat.mul_comm. apply split_last_digit. Qed.

  Lemma stored_ext T T' : stored T ->
    (forall i u v t, (t < base i)%nat -> T' i u v t = T i u v t) -> stored T'.
  Proof. intros (G & HG & Value) Same. exists G. split; [easy|]. intros. rewrite Same; auto. Qed.

  (** A table of -1, 0 and 1 is itself a matrix of weights. It reads the row's indicator. *)
  Lemma stored_trits T : (forall i u v t, trit (T i u v t)) -> stored T.
  Proof.
    intros HT. exists (fun i x k => Sum (span i) (fun j =>
      T i j (k / base i)%nat (k mod base i)%nat * Rmax (1 - Rabs (row i x - INR j)) 0)). split.
    - apply thin_matrix; [intros i k j; apply HT | thin_formula].
    - intros i x u v t -> Hu _ [-> ->]%(place _ v). rewrite (Sum_single _ u); [|easy|].
      + replace (INR u - INR u) with 0 by ring. rewrite Rabs_R0, Rmax_left; lra.
      + intros j _ Apart%naturals_apart. rewrite Rmax_right; lra.
  Qed.

  Lemma stored_plus T T' : stored T -> stored T' -> stored (fun i u v t => T i u v t + T' i u v t).
  Proof.
    intros (G & HG & Value) (G' & HG' & Value'). exists (fun i x k => G i x k + G' i x k).
    split; [now apply thin_plus|]. intros. f_equal; auto.
  Qed.

  Lemma stored_times_base T : stored T -> stored (fun i u v t => INR (base i) * T i u v t).
  Proof.
    intros (G & HG & Value). exists (fun i x k => INR (base i) * G i x k).
    split; [thin_formula|]. intros. f_equal; auto.
  Qed.

  (** One matrix acts on every run. *)
  Lemma stored_matrix A T : trits A -> stored T ->
    stored (fun i u v t => Sum (base i) (fun l => A t l * T i u v l)).
  Proof.
    intros HA (G & HG & Value). exists (fun i x k => Sum (span i) (fun j =>
      eye (k / base i)%nat (j / base i)%nat * A (k mod base i)%nat (j mod base i)%nat * G i x j)).
    split; [apply thin_matrix; auto with trit|]. intros i x u v t Hx Hu Hv [-> ->]%(place _ v).
    rewrite <- (Sum_eye _ v (fun v' => Sum (base i) (fun l => A t l * T i u v' l)) Hv).
    rewrite Hspan, Sum_groups. apply Sum_ext. intros v' Hv'. rewrite <- Sum_scale.
    apply Sum_ext. intros l Hl. rewrite (Value i x u) by easy.
    destruct (place _ v' l Hl) as [-> ->]. ring.
  Qed.

  (** Bounded entries are sums of a fixed number of signs. *)
  Lemma stored_bounded (C : nat) : forall z : instance E -> nat -> nat -> nat -> Z,
    (forall i u v t, Z.abs (z i u v t) <= Z.of_nat C)%Z -> stored (fun i u v t => IZR (z i u v t)).
  Proof.
    induction C as [|C IH]; intros z Bounded.
    - apply stored_trits. intros i u v t. specialize (Bounded i u v t).
      replace (z i u v t) with 0%Z by lia. apply trit_0.
    - eapply stored_ext; [apply stored_plus|].
      + apply (IH (fun i u v t => z i u v t - Z.sgn (z i u v t))%Z).
        intros i u v t. specialize (Bounded i u v t). lia.
      + apply (stored_trits (fun i u v t => IZR (Z.sgn (z i u v t)))).
        intros i u v t. unfold trit. destruct (z i u v t); simpl; lra.
      + intros. cbv beta. rewrite minus_IZR. ring.
  Qed.

  (** One large number for each run. A digit takes the r places of the run. *)
  Lemma stored_large c : forall z : instance E -> nat -> nat -> Z,
    (forall i u v, Z.abs (z i u v) <= Z.of_nat (base i ^ c))%Z ->
      stored (fun i u v _ => IZR (z i u v)).
  Proof.
    induction c as [|c IH]; intros z Bounded.
    { apply (stored_bounded 1 (fun i u v _ => z i u v)). intros. apply Bounded. }
    set (r (i : instance E) := Z.of_nat (base i)).
    assert (Split : forall i y, (y = r i * (y / r i) + y mod r i /\ 0 <= y mod r i < r i)%Z).
    { intros i y. pose proof (base_range i).
      split; [apply Z.div_mod | apply Z.mod_pos_bound]; unfold r; lia. }
    eapply stored_ext; [apply stored_plus|].
    - apply stored_times_base, (IH (fun i u v => z i u v / r i)%Z). intros i u v.
      specialize (Bounded i u v). cbn [Nat.pow] in Bounded. rewrite Nat2Z.inj_mul in Bounded.
      fold (r i) in Bounded. specialize (Split i (z i u v)). revert Split Bounded.
      generalize (z i u v / r i)%Z (z i u v mod r i)%Z (Z.of_nat (base i ^ c)). nia.
    - apply (stored_matrix (fun _ _ => 1) (fun i u v => triangle (Z.to_nat (z i u v mod r i))));
        [|apply stored_trits]; auto with trit.
    - intros i u v t _. cbv beta. destruct (Split i (z i u v)) as [Digits Range].
      rewrite (Sum_ext _ _ _ (fun l _ => Rmult_comm _ _)), Sum_triangle by (unfold r in *; lia).
      rewrite Sum_const, !INR_IZR_INZ, Z2Nat.id, Digits at 1 by easy.
      rewrite plus_IZR, mult_IZR. fold (r i). ring.
  Qed.

  (** A run is its first entry plus the sums of its differences, which are a run that is shorter
      by one. So the last e places of each run are left open. *)
  Lemma stored_runs (C k : nat) : forall e (z : instance E -> nat -> nat -> nat -> Z) N,
    moderate N ->
    (forall i u v t, Z.abs (z i u v t) <= Z.of_nat (N i))%Z ->
    (forall i u v t, (t + k + e < base i)%nat ->
       Rabs (differences k (fun j => IZR (z i u v (t + j)%nat))) <= INR C) ->
    exists T, stored T /\ forall i u v t, (t + e < base i)%nat -> T i u v t = IZR (z i u v t).
  Proof.
    induction k as [|k IH]; intros e z N HN Bounded Smooth.
    - eexists. split.
      + apply (stored_bounded C (fun i u v t => if (t + e <? base i)%nat then z i u v t else 0%Z)).
        intros i u v t. index_cases. apply le_IZR. rewrite abs_IZR, <- INR_IZR_INZ.
        rewrite <- (Nat.add_0_r t). apply (Smooth i u v t). lia.
      + intros. cbv beta. now index_cases.
    - destruct (IH (S e) (fun i u v t => z i u v (S t) - z i u v t)%Z (fun i => 2 * N i)%nat)
        as (T & HT & Value).
      + auto with moderate.
      + intros i u v t. pose proof (Bounded i u v t). pose proof (Bounded i u v (S t)). lia.
      + intros i u v t Ht. eapply Rle_trans; [right | apply (Smooth i u v t); lia].
        cbn [differences]. f_equal. apply differences_ext. intros j _.
        now rewrite minus_IZR, Nat.add_succ_r.
      + destruct HN as [c HN]. eexists. split; [apply stored_plus|].
        * apply (stored_large c (fun i u v => z i u v O)). intros i u v.
          specialize (Bounded i u v O). specialize (HN i). lia.
        * apply (stored_matrix triangle T trit_triangle HT).
        * intros i u v t Ht. cbv beta. rewrite Sum_triangle by lia.
          induction t as [|t Earlier]; cbn [Sum]; [ring|].
          rewrite <- Rplus_assoc, Earlier, Value, minus_IZR by lia. ring.
  Qed.

  (** * Real tables, rounded to multiples of 1 / N *)

  Theorem table_lookup (y : instance E -> nat -> nat -> R) (N : instance E -> nat) k B C column :
    moderate N -> (forall i, (1 <= N i)%nat) -> (forall i u j, Rabs (y i u j) <= B) ->
    (forall i u v t, (t + k < base i)%nat ->
       INR (N i) * Rabs (differences k (fun j => y i u (v * base i + (t + j))%nat)) <= C) ->
    thin (fun i x _ => column i x) ->
    exists g, thin (fun i x _ => g i x) /\
      forall i x u j, row i x = INR u -> column i x = INR j ->
        (u < span i)%nat -> (j < span i)%nat ->
        Rabs (g i x - y i u j) <= / INR (N i).
  Proof.
    intros HN Positive Bounded Smooth Hcolumn.
    destruct (nat_above (B + 1)) as [B' HB'], (nat_above (C + 2 ^ k)) as [C' HC'].
    (* Round. This changes a difference of order k by at most 2^k. *)
    set (z i u j := up (INR (N i) * y i u j)).
    assert (Rounded : forall i u j, Rabs (IZR (z i u j) - INR (N i) * y i u j) <= 1).
    { intros i u j. destruct (archimed (INR (N i) * y i u j)). apply Rabs_le. unfold z. lra. }
    assert (Size : forall i u j, Rabs (IZR (z i u j)) <= INR (N i) * INR B').
    { intros i u j. specialize (Rounded i u j). specialize (Bounded i u j).
      pose proof (INR_ge_1 _ (Positive i)). rewrite Rabs_le_iff in *. nra. }
    destruct (stored_runs C' k O (fun i u v t => z i u (v * base i + t)%nat)
      (fun i => N i * B')%nat)
      as (T & (G & HG & Row) & Value).
    { auto with moderate. }
    { intros i u v t. apply le_IZR. rewrite abs_IZR, <- INR_IZR_INZ, mult_INR. apply Size. }
    { intros i u v t Ht. set (at_place j := (v * base i + (t + j))%nat).
      rewrite (differences_ext k _ (fun j => INR (N i) * y i u (at_place j)
                 + 1 * (IZR (z i u (at_place j)) - INR (N i) * y i u (at_place j))))
        by (intros; unfold at_place; ring).
      rewrite differences_linear, Rmult_1_l. apply Rle_trans with (C + 2 ^ k * 1); [|lra].
      apply Rabs_plus_le; [|now apply differences_le].
      rewrite Rabs_mult, Rabs_INR. apply Smooth. lia. }
    (* Divide the row by N, and pick the entry. *)
    exists (fun i x => pick (span i) B' (fun j => / INR (N i) * G i x j) (column i x)).
    split; [apply thin_pick; thin_formula|]. intros i x u j Hx -> Hu Hj.
    pose proof (INR_ge_1 _ (Positive i)) as One. pose proof (inverse_in_unit _ One).
    assert (Entry : forall l, (l < span i)%nat -> G i x l = IZR (z i u l)).
    { intros l Hl. assert (Hb : base i <> O) by (pose proof (base_range i); lia).
      pose proof (Nat.mod_upper_bound l _ Hb). rewrite (Nat.div_mod l _ Hb), Nat.mul_comm.
      rewrite (Row i x u); [apply Value; lia | easy | easy | | easy].
      apply Nat.div_lt_upper_bound; [easy | now rewrite Nat.mul_comm, <- Hspan]. }
    rewrite pick_value, Entry; trivial.
    - replace (_ - _) with ((IZR (z i u j) - INR (N i) * y i u j) * / INR (N i)) by (field; lra).
      rewrite <- Rmult_1_l. apply Rabs_mult_le; [easy | apply Rabs_le; lra].
    - intros l Hl. rewrite Entry by easy.
      replace (INR B') with (/ INR (N i) * (INR (N i) * INR B')) by (field; lra).
      apply Rabs_mult_le; [apply Rabs_le; lra | easy].
  Qed.
End Storage.
