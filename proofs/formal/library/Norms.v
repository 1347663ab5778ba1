(** The Euclidean norm of a vector and the Frobenius norm of a matrix. *)

From Coq Require Import Reals Lra Lia Psatz.
From Lemmaformer Require Import Model Sums.
From Lemmaformer Require Export Lengths.
Open Scope R_scope.

Lemma le_of_squares a b : 0 <= b -> a ^ 2 <= b ^ 2 -> a <= b.
Proof. nra. Qed.

(** * Vectors *)

Lemma Sum_squares_nonneg n x : 0 <= Sum n (fun i => x i ^ 2).
Proof. apply Sum_nonneg. intros. apply pow2_ge_0. Qed.

Lemma norm2_nonneg n x : 0 <= norm2 n x.
Proof. apply sqrt_pos. Qed.

Lemma norm2_square n x : norm2 n x ^ 2 = Sum n (fun i => x i ^ 2).
Proof. apply pow2_sqrt, Sum_squares_nonneg. Qed.

Lemma norm2_ext n x y : (forall i, (i < n)%nat -> x i = y i) -> norm2 n x = norm2 n y.
Proof. intros H. unfold norm2. f_equal. apply Sum_ext. intros. now rewrite H. Qed.

Lemma norm2_mono n x y :
  (forall i, (i < n)%nat -> Rabs (x i) <= Rabs (y i)) -> norm2 n x <= norm2 n y.
Proof.
  intros H. apply sqrt_le_1_alt, Sum_le. intros i Hi.
  rewrite <- (pow2_abs (y i)). now apply pow_maj_Rabs, H.
Qed.

Lemma norm2_scale n c x : norm2 n (fun i => c * x i) = Rabs c * norm2 n x.
Proof.
  unfold norm2. rewrite <- sqrt_Rsqr_abs, <- sqrt_mult_alt, <- Sum_scale by apply Rle_0_sqr.
  f_equal. apply Sum_ext. intros. unfold Rsqr. ring.
Qed.

Lemma norm2_le_const n x b : 0 <= b ->
  (forall i, (i < n)%nat -> Rabs (x i) <= b) -> norm2 n x <= sqrt (INR n) * b.
Proof.
  intros Hb H. rewrite <- (sqrt_pow2 b), <- sqrt_mult_alt by auto using pos_INR.
  apply sqrt_le_1_alt, Sum_le_const. intros. now apply pow_maj_Rabs, H.
Qed.

Lemma entry_le_norm2 n x i : (i < n)%nat -> Rabs (x i) <= norm2 n x.
Proof.
  intros Hi. apply le_of_squares; [apply norm2_nonneg |]. rewrite pow2_abs, norm2_square.
  apply (term_le_Sum n i (fun k => x k ^ 2) Hi). intros. apply pow2_ge_0.
Qed.

Lemma cauchy_schwarz n x y : Rabs (Sum n (fun i => x i * y i)) <= norm2 n x * norm2 n y.
Proof.
  induction n as [| n IH]; [unfold norm2; simpl; rewrite Rabs_R0, sqrt_0; lra |].
  apply Rle_trans with (norm2 n x * norm2 n y + Rabs (x n) * Rabs (y n)).
  - cbn [Sum]. eapply Rle_trans; [apply Rabs_triang |]. rewrite Rabs_mult. lra.
  - apply le_of_squares; [apply Rmult_le_pos; apply norm2_nonneg |].
    rewrite Rpow_mult_distr, !norm2_square. cbn [Sum].
    rewrite <- !norm2_square, <- (pow2_abs (x n)), <- (pow2_abs (y n)).
    pose proof (pow2_ge_0 (norm2 n x * Rabs (y n) - norm2 n y * Rabs (x n))). lra.
Qed.

Lemma norm2_triangle n x y : norm2 n (fun i => x i + y i) <= norm2 n x + norm2 n y.
Proof.
  apply le_of_squares; [apply Rplus_le_le_0_compat; apply norm2_nonneg |].
  rewrite norm2_square, (Sum_ext n _ (fun i => x i ^ 2 + y i ^ 2 + 2 * (x i * y i)))
    by (intros; ring).
  rewrite !Sum_plus, Sum_scale, <- !norm2_square.
  pose proof (Rle_trans _ _ _ (Rle_abs _) (cauchy_schwarz n x y)). lra.
Qed.

(** * Matrices *)

Lemma frobenius_nonneg r c A : 0 <= frobenius r c A.
Proof. apply sqrt_pos. Qed.

Lemma frobenius_by_rows r c A : frobenius r c A = norm2 r (fun i => norm2 c (A i)).
Proof. apply (f_equal sqrt), Sum_ext. intros. now rewrite norm2_square. Qed.

Lemma frobenius_transpose r c A : frobenius c r (transpose A) = frobenius r c A.
Proof. apply (f_equal sqrt), Sum_swap. Qed.

Lemma frobenius_by_columns r c A :
  frobenius r c A = norm2 c (fun j => norm2 r (fun i => A i j)).
Proof. now rewrite <- frobenius_transpose, frobenius_by_rows. Qed.

Lemma Rabs_norm2 n x : Rabs (norm2 n x) = norm2 n x.
Proof. apply Rabs_pos_eq, norm2_nonneg. Qed.

Lemma frobenius_mono r c A B :
  (forall i j, (i < r)%nat -> (j < c)%nat -> Rabs (A i j) <= Rabs (B i j)) ->
  frobenius r c A <= frobenius r c B.
Proof.
  intros H. rewrite !frobenius_by_rows. apply norm2_mono. intros.
  rewrite !Rabs_norm2. apply norm2_mono. auto.
Qed.

Lemma frobenius_le_const r c A b : 0 <= b ->
  (forall i j, (i < r)%nat -> (j < c)%nat -> Rabs (A i j) <= b) ->
  frobenius r c A <= sqrt (INR r) * sqrt (INR c) * b.
Proof.
  intros Hb H. rewrite frobenius_by_rows, Rmult_assoc.
  apply norm2_le_const; [apply Rmult_le_pos; auto using sqrt_pos |].
  intros. rewrite Rabs_norm2. apply norm2_le_const; auto.
Qed.

Lemma frobenius_zero r c A : (forall i j, A i j = 0) -> frobenius r c A = 0.
Proof.
  intros H. apply Rle_antisym; [| apply frobenius_nonneg].
  eapply Rle_trans; [apply (frobenius_le_const r c A 0) |]; try lra.
  intros. rewrite H, Rabs_R0. lra.
Qed.

Lemma entry_le_frobenius r c A i j : (i < r)%nat -> (j < c)%nat -> Rabs (A i j) <= frobenius r c A.
Proof.
  intros Hi Hj. apply (Rle_trans _ _ _ (entry_le_norm2 c (A i) j Hj)).
  rewrite frobenius_by_rows, <- Rabs_norm2 at 1.
  now apply (entry_le_norm2 r (fun k => norm2 c (A k))).
Qed.

(** The triangle inequality, for a matrix [C] that is the sum of [A] and [B]. *)
Lemma frobenius_triangle r c A B C : (forall i j, C i j = A i j + B i j) ->
  frobenius r c C <= frobenius r c A + frobenius r c B.
Proof.
  intros H. rewrite !frobenius_by_rows. eapply Rle_trans; [| apply norm2_triangle].
  apply norm2_mono. intros i _. rewrite Rabs_norm2. eapply Rle_trans; [| apply Rle_abs].
  rewrite (norm2_ext c (C i) (fun j => A i j + B i j)) by auto. apply norm2_triangle.
Qed.

Lemma frobenius_product r k c A B :
  frobenius r c (product k A B) <= frobenius r k A * frobenius k c B.
Proof.
  rewrite (frobenius_by_rows r c), (frobenius_by_rows r k), Rmult_comm.
  rewrite <- (Rabs_pos_eq (frobenius k c B)), <- norm2_scale by apply frobenius_nonneg.
  apply norm2_mono. intros i _. rewrite Rabs_norm2. eapply Rle_trans; [| apply Rle_abs].
  rewrite frobenius_by_columns, Rmult_comm, <- (Rabs_norm2 k), <- norm2_scale.
  apply norm2_mono. intros j _. eapply Rle_trans; [apply cauchy_schwarz | apply Rle_abs].
Qed.
